"""Facts about GPU targets, stated apart from the chip table so that each checks the other."""


def generation(target: str) -> int:
    """In a name such as "gfx90a", the last two characters follow it."""
    return int(target.removeprefix("gfx")[:-2])


def wave_size(target: str) -> int:
    """The default. RDNA, which begins with gfx10, has NVIDIA's."""
    return 32 if target == "nvidia" or generation(target) >= 10 else 64


def fp8_format(target: str) -> str:
    """CDNA 3 computes in the FNUZ formats; CDNA 4 and gfx12 in OCP's."""
    return {"gfx94": "Fnuz", "gfx95": "Ocp"}.get(target[:-1], "Ocp" if generation(target) == 12 else "NoHardware")
