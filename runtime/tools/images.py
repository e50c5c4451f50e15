"""The `image-gen` tool set: has an image model draw a picture."""

from base64 import b64decode

from ..processes.threads import in_thread
from .fetching import download
from .litellm_library import endpoint, load_litellm
from .tool import ToolUse, writes


@writes
async def generate_image(use: ToolUse, path: str, description: str) -> str:
    """Have an image model draw what you describe, and save that in the checkout as a .png file."""
    model = use.tool_set.image
    assert model
    use.checkout.writable(path)  # This rejects a bad path before the image is paid for.
    litellm = await load_litellm()
    target = endpoint(model.model, model.api_base, model.api_key_env)
    answer = await litellm.aimage_generation(prompt=description, timeout=use.call.timeout, **target)
    image = answer.data[0]
    if image.b64_json:
        content = b64decode(image.b64_json)
    else:
        content = (await download(image.url, use.tool_set.private_hosts)).content
    return await in_thread(use.checkout.write, path, content)
