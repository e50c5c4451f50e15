"""A blueprint as a team would run it, with every `uses` inlined."""

from functools import cached_property

from msgspec import Struct

from ..globs import IsFolder
from ..plan import Json, Role
from ..templates import is_template
from ..values import strings
from .outline import Outline
from .spec import Spec, SpecValue
from .stage_graph import StageGraph
from .team import TeamResolver


class Frame(Struct, frozen=True, kw_only=True):
    """One appearance of a blueprint: the whole flow, or one `uses` of it."""

    outline: Outline
    id: str = ""
    within: str = ""
    stage: SpecValue | None = None
    needs: tuple[str, ...] = ()
    back_to: tuple[str, ...] = ()
    """What its `uses` stage gives to the stages that have none of their own."""
    unsure: bool = False

    @property
    def prefix(self) -> str:
        return f"{self.id}." if self.id else ""

    @property
    def defaults(self) -> Json:
        return {
            each.key: each.value["default"] for each in self.outline.spec["inputs"] if "default" in each.value
        }

    @property
    def fixed_inputs(self) -> Json:
        """Those whose values the specs alone give."""
        if self.stage is None:
            return {}
        given = self.defaults | {each.key: each.value for each in self.stage["with"]}
        return {
            name: value for name, value in given.items() if not any(is_template(s) for _, s in strings(value))
        }

    def start_of(self, target: SpecValue) -> tuple[str, ...]:
        return tuple(self.outline.firsts(target.value, self.prefix)) if target else ()


class FlowStage(Struct, frozen=True, kw_only=True):
    """A stage of the inlined flow."""

    id: str
    frame: Frame
    stage: SpecValue
    role: Role | None
    needs: tuple[str, ...]
    back_to: tuple[str, ...]
    unsure: bool

    @property
    def writes(self) -> bool:
        unclear = self.stage["role"] and self.stage["run"]
        if unclear or self.stage["checkout"].value is False or self.stage["owns"].value == []:
            return False
        return self.role.access == "write" if self.role else bool(self.stage["run"] and self.stage["owns"])


class Flow:
    def __init__(
        self, blueprint: Spec, resolver: TeamResolver, is_folder: IsFolder, *, teams_own: bool = True
    ) -> None:
        """`teams_own` is false for a blueprint that the team was not written for."""
        self.resolver, self.catalog, self.is_folder, self.teams_own = (
            resolver,
            resolver.catalog,
            is_folder,
            teams_own,
        )
        self._outlines: dict[Spec, Outline] = {}
        self.outline = Outline(blueprint, resolver.catalog, self._outlines)
        self.frames: list[Frame] = []
        self.steps: dict[str, FlowStage] = {}
        self._inline(Frame(outline=self.outline))

    def _inline(self, frame: Frame) -> None:
        self.frames.append(frame)
        outline = frame.outline
        for name, stage in outline.stages.items():
            needs = tuple(
                last for need in outline.graph.needs[name] for last in outline.lasts(need, frame.prefix)
            )
            shared: Json = {
                "id": frame.prefix + name,
                "stage": stage,
                "needs": needs or frame.needs,
                "back_to": frame.start_of(stage["back_to"]) or frame.back_to,
                "unsure": frame.unsure or name in outline.graph.unsure,
            }
            if name in outline.used:
                self._inline(Frame(outline=outline.used[name], within=frame.id, **shared))
            else:
                self.steps[shared["id"]] = FlowStage(
                    frame=frame, role=self.resolver.role(stage["role"].value), **shared
                )

    @property
    def outlines(self) -> list[Outline]:
        return list(self._outlines.values())

    @cached_property
    def graph(self) -> StageGraph:
        if not self.outline.used:
            return self.outline.graph
        needs = {step.id: step.needs for step in self.steps.values()}
        return StageGraph(needs, [step.id for step in self.steps.values() if step.unsure])

    @property
    def acceptance(self) -> list[SpecValue]:
        return list(self.resolver.team["acceptance"]) if self.resolver.team else []

    @property
    def final_gates(self) -> list[SpecValue]:
        """As they are listed: a name, or an inline gate."""
        return [*(gate for outline in self.outlines for gate in outline.spec["gates"]), *self.acceptance]
