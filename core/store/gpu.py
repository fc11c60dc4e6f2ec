"""The GPU that plugins would work on. The core imports no torch, so it asks the one that a plugin has imported."""

import sys


def gpu_name() -> str | None:
    if not ((torch := sys.modules.get("torch")) and torch.cuda.is_available()):
        return None
    return f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}, cuDNN {torch.backends.cudnn.version()}"
