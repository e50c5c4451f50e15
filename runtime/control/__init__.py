"""Operations on a whole run: preflight, launch, the loop, steering, apply and clean."""
