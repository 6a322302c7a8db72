// Reading textures and surfaces in device code.
#pragma once

#define __MODEL_FETCH(name, ...)                                                      \
    template <class T> __device__ T name(hipTextureObject_t, __VA_ARGS__);            \
    template <class T> __device__ void name(T*, hipTextureObject_t, __VA_ARGS__);     \
    template <class T, int dimensions> __device__ T name(texture<T, dimensions>, __VA_ARGS__);
__MODEL_FETCH(tex1Dfetch, int)
__MODEL_FETCH(tex1D, float)
__MODEL_FETCH(tex2D, float, float)
__MODEL_FETCH(tex3D, float, float, float)
__MODEL_FETCH(tex2DLayered, float, float, int)
__MODEL_FETCH(tex1DLayered, float, int)
__MODEL_FETCH(tex1DLod, float, float)
__MODEL_FETCH(tex2DLod, float, float, float)
__MODEL_FETCH(tex3DLod, float, float, float, float)
__MODEL_FETCH(tex2Dgather, float, float, int = 0)
__MODEL_FETCH(texCubemap, float, float, float)

#define __MODEL_SURFACE(name, ...)                                                          \
    template <class T> __device__ void name##read(T*, hipSurfaceObject_t, __VA_ARGS__);     \
    template <class T> __device__ void name##write(T, hipSurfaceObject_t, __VA_ARGS__);
__MODEL_SURFACE(surf1D, int)
__MODEL_SURFACE(surf2D, int, int)
__MODEL_SURFACE(surf3D, int, int, int)
