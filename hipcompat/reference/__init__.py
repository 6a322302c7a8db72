"""What each generated function means, on NumPy arrays: one module per header, one function per C++ name.

A `half` is a float16. NumPy has no bfloat16 or fp8, so those are the float32 of the same value. A pair, such as a
`half2` or `float2`, has a last axis of two: the low lane, then the high lane.
Nothing here works on the fields of a float, as the headers do, so that the two cannot share a mistake.

>>> import numpy as np
>>> from hipcompat.reference import fp16
>>> fp16.hadd(np.float16([2048]), np.float16([3])).tolist()
[2052.0]
"""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
