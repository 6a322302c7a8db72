"""bfloat16 as CUDA documents it, on float32 arrays whose values are all bfloat16s."""

from functools import partial

import numpy as np

from hipcompat.headers.formats import BFLOAT16
from hipcompat.reference import Array, arithmetic, fp16
from hipcompat.reference.rounding import MODES, round_to

hadd, hsub, hmul, hdiv, hfma, hsqrt, hrcp = arithmetic.rounded_once(BFLOAT16)
hadd_sat, hsub_sat, hmul_sat, hfma_sat = map(arithmetic.saturating, (hadd, hsub, hmul, hfma))
hadd2, hsub2, hmul2, hdiv2, h2div, hfma2 = hadd, hsub, hmul, hdiv, hdiv, hfma
hadd2_sat, hsub2_sat, hmul2_sat, hfma2_sat = hadd_sat, hsub_sat, hmul_sat, hfma_sat

float2bfloat16_rn, float2bfloat16_rz, float2bfloat16_rd, float2bfloat16_ru = (
    partial(round_to, BFLOAT16, rounding=mode) for mode in MODES
)
float2bfloat16 = double2bfloat16 = float22bfloat162_rn = float2bfloat16_rn


def float2bfloat162_rn(a: Array) -> Array:
    return floats2bfloat162_rn(a, a)


def floats2bfloat162_rn(low: Array, high: Array) -> Array:
    return float2bfloat16(fp16.halves2half2(low, high))


def bfloat16_as_ushort(a: Array) -> Array:
    return (a.view(np.uint32) >> 16).astype(np.uint16)


def bfloat16_as_short(a: Array) -> Array:
    return bfloat16_as_ushort(a).view(np.int16)


def ushort_as_bfloat16(bits: Array) -> Array:
    return (bits.astype(np.uint32) << 16).view(np.float32)


short_as_bfloat16 = ushort_as_bfloat16

# The other functions round nothing, so they are fp16's.
hrint, htrunc, hfloor, hceil = arithmetic.TO_WHOLE
hneg, habs, hmin, hmax = hneg2, habs2, hmin2, hmax2 = fp16.hneg, fp16.habs, fp16.hmin, fp16.hmax
hisnan, hisnan2, hisinf = fp16.hisnan, fp16.hisnan2, fp16.hisinf
heq, heq2, hbeq2 = fp16.heq, fp16.heq2, fp16.hbeq2
hne, hne2, hbne2 = fp16.hne, fp16.hne2, fp16.hbne2
hlt, hlt2, hblt2 = fp16.hlt, fp16.hlt2, fp16.hblt2
hle, hle2, hble2 = fp16.hle, fp16.hle2, fp16.hble2
hgt, hgt2, hbgt2 = fp16.hgt, fp16.hgt2, fp16.hbgt2
hge, hge2, hbge2 = fp16.hge, fp16.hge2, fp16.hbge2
hequ, hequ2, hbequ2 = fp16.hequ, fp16.hequ2, fp16.hbequ2
hneu, hneu2, hbneu2 = fp16.hneu, fp16.hneu2, fp16.hbneu2
hltu, hltu2, hbltu2 = fp16.hltu, fp16.hltu2, fp16.hbltu2
hleu, hleu2, hbleu2 = fp16.hleu, fp16.hleu2, fp16.hbleu2
hgtu, hgtu2, hbgtu2 = fp16.hgtu, fp16.hgtu2, fp16.hbgtu2
hgeu, hgeu2, hbgeu2 = fp16.hgeu, fp16.hgeu2, fp16.hbgeu2
bfloat162float = bfloat1622float2 = fp16.half2float
low2float, high2float, lowhigh2highlow = fp16.low2float, fp16.high2float, fp16.lowhigh2highlow
low2bfloat16, low2bfloat162, lows2bfloat162 = fp16.low2half, fp16.low2half2, fp16.lows2half2
high2bfloat16, high2bfloat162, highs2bfloat162 = fp16.high2half, fp16.high2half2, fp16.highs2half2
halves2bfloat162, bfloat162bfloat162 = fp16.halves2half2, fp16.half2half2
