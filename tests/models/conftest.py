from tests.support.tiny_model import cache, folder, llama  # noqa: F401
