"""Makes one HIP source tree build, and behave the same, on old and new HIP."""
