"""The base of an adapter whose calls take PyTorch's tensors, on any device."""

from typing import Any

import torch  # type: ignore[import]
from flipfold_adapter import Adapter, Bytes, Layout, unavailable

TYPES = {
    "bool": torch.bool,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
    "u16": getattr(torch, "uint16", None),  # From PyTorch 2.3.
    "u32": getattr(torch, "uint32", None),
    "u64": torch.int64,  # It sums u8 into i64, which has the same bits.
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "c64": torch.complex64,
    "c128": torch.complex128,
}


class TorchAdapter(Adapter):
    """Its `supports` must leave `negative` out of the layouts."""

    version = torch.__version__

    def __init__(self, device: str) -> None:
        self.device = "cuda:0" if device == "cuda" else device
        if self.device.startswith("cuda"):
            if not torch.cuda.is_available():
                unavailable(f"PyTorch {torch.__version__} has no CUDA device")
            self.hardware = torch.cuda.get_device_name(self.device)

    def upload(self, data: Bytes) -> Any:
        return torch.from_numpy(data).to(self.device, copy=True)

    def view(self, buffer: Any, layout: Layout) -> Any:
        tensor = torch.empty(0, dtype=TYPES[layout.type], device=self.device)
        # A dim that is never stepped along may have a stride of any sign, which PyTorch refuses.
        strides = [abs(stride) for stride in layout.strides]
        start = layout.offset // layout.element_bytes
        return tensor.set_(buffer.untyped_storage(), start, layout.shape, strides)

    def synchronize(self) -> None:
        if self.device.startswith("cuda"):
            torch.cuda.synchronize(self.device)

    def download(self, buffer: Any) -> Bytes:
        data: Bytes = buffer.cpu().numpy()
        return data
