// The class templates behind the vectors. Projects specialise HIP_vector_base, so its shape is part of the API.
#pragma once

#define __HIP_USE_NATIVE_VECTOR__ 1
#define __NATIVE_VECTOR__(n, T) T __attribute__((ext_vector_type(n)))

#define __MODEL_EACH_OPERATOR(X) X(+) X(-) X(*) X(/) X(%) X(^) X(|) X(&) X(<<) X(>>)

// On a pair of floats these are no complex product or quotient.
#define __MODEL_MARK_PAIRS(op, rank)                                                                 \
    __MODEL_MARK_IF((#op[0] == '*' || #op[0] == '/') && rank == 2 && __is_same(T, float), "float-pairs") \
    __MODEL_MARK_IF((#op[0] == '*' || #op[0] == '/') && rank == 2 && __is_same(T, double), "double-pairs")

#if HIP_VERSION_MAJOR >= 7
#define __MODEL_LANES(...) T __VA_ARGS__;
#else
#define __MODEL_LANES(...)                      \
    union {                                     \
        Native_vec_ data __MODEL_MARK("data");  \
        struct { T __VA_ARGS__; };              \
    };
#endif

template <typename T, unsigned int n> struct HIP_vector_base;

template <typename T> struct HIP_vector_base<T, 1> {
    using value_type = T;
    using Native_vec_ = __NATIVE_VECTOR__(1, T);
    __MODEL_LANES(x)

    HIP_vector_base() = default;
    constexpr explicit HIP_vector_base(T a) : x(a) {}
};

template <typename T> struct alignas(2 * sizeof(T)) HIP_vector_base<T, 2> {
    using value_type = T;
    using Native_vec_ = __NATIVE_VECTOR__(2, T);
    __MODEL_LANES(x, y)

    HIP_vector_base() = default;
    __MODEL_MARK("base") constexpr explicit HIP_vector_base(T a) : x(a), y(HIP_VERSION_MAJOR < 7 ? a : T()) {}
    constexpr HIP_vector_base(T a, T b) : x(a), y(b) {}
};

template <typename T> struct HIP_vector_base<T, 3> {
    using value_type = T;
    // A struct, because a native vector of three would take the room of four.
    struct Native_vec_ {
        using Vec3_cmp = int __attribute__((vector_size(16)));
        T d[3];

        Native_vec_() = default;
        constexpr explicit Native_vec_(T a) : d{a, a, a} {}
        constexpr Native_vec_(T a, T b, T c) : d{a, b, c} {}
        __HOST_DEVICE__ T& operator[](unsigned int) noexcept;
        __HOST_DEVICE__ T operator[](unsigned int) const noexcept;
        __HOST_DEVICE__ Native_vec_ operator-() const noexcept, operator~() const noexcept;
        __HOST_DEVICE__ Vec3_cmp operator==(const Native_vec_&) const noexcept;
#define __MODEL_NATIVE_ASSIGNMENT(op) __HOST_DEVICE__ Native_vec_& operator op##=(const Native_vec_&) noexcept;
        __MODEL_EACH_OPERATOR(__MODEL_NATIVE_ASSIGNMENT)
    };
    __MODEL_LANES(x, y, z)

    HIP_vector_base() = default;
    __MODEL_MARK("base") constexpr explicit HIP_vector_base(T a)
        : x(a), y(HIP_VERSION_MAJOR < 7 ? a : T()), z(y) {}
    constexpr HIP_vector_base(T a, T b, T c) : x(a), y(b), z(c) {}
};

template <typename T> struct alignas(4 * sizeof(T)) HIP_vector_base<T, 4> {
    using value_type = T;
    using Native_vec_ = __NATIVE_VECTOR__(4, T);
    __MODEL_LANES(x, y, z, w)

    HIP_vector_base() = default;
    __MODEL_MARK("base") constexpr explicit HIP_vector_base(T a)
        : x(a), y(HIP_VERSION_MAJOR < 7 ? a : T()), z(y), w(y) {}
    constexpr HIP_vector_base(T a, T b, T c, T d) : x(a), y(b), z(c), w(d) {}
};

template <typename T, unsigned int rank> struct HIP_vector_type : HIP_vector_base<T, rank> {
    using typename HIP_vector_base<T, rank>::Native_vec_;
#if HIP_VERSION_MAJOR >= 7
    __HOST_DEVICE__ T& operator[](size_t) noexcept;
    __HOST_DEVICE__ const T& operator[](size_t) const noexcept;
#else
    using HIP_vector_base<T, rank>::data;
#endif

    HIP_vector_type() = default;

    template <typename U, __model::when_convertible<U, T> = 0, __model::when<(rank == 1 && sizeof(U) > 0)> = 0>
    constexpr explicit HIP_vector_type(U lane) noexcept : HIP_vector_base<T, rank>{static_cast<T>(lane)} {}

    // Clang looks at the argument only outside templates and in their instantiations. "scalar" it says everywhere.
    template <typename U, __model::when_convertible<U, T> = 0, __model::when<(rank > 1 && sizeof(U) > 0)> = 0>
    __MODEL_MARK("scalar") constexpr explicit HIP_vector_type(U scalar) noexcept
        __MODEL_MARK_IF(__MODEL_IS_ZERO(scalar), "zero")
        __MODEL_MARK_IF(!__MODEL_IS_ZERO(scalar), "splat")
        __MODEL_MARK_IF(!__MODEL_IS_ZERO(scalar) && rank == 2 && __is_floating_point(T), "pair")
        : HIP_vector_base<T, rank>{static_cast<T>(scalar)} {}

    template <typename... Us, __model::when<(rank > 1 && sizeof...(Us) == rank)> = 0>
    constexpr HIP_vector_type(Us... lanes) noexcept : HIP_vector_base<T, rank>{static_cast<T>(lanes)...} {}

    __HOST_DEVICE__ HIP_vector_type &operator++() noexcept, &operator--() noexcept;
    __HOST_DEVICE__ HIP_vector_type operator++(int) noexcept, operator--(int) noexcept;
    __HOST_DEVICE__ HIP_vector_type operator-() const noexcept, operator~() const noexcept;
#define __MODEL_VECTOR_ASSIGNMENT(op)                                       \
    __HOST_DEVICE__ HIP_vector_type& operator op##=(const HIP_vector_type&) noexcept __MODEL_MARK_PAIRS(op, rank); \
    template <typename U, __model::when_convertible<U, T> = 0>              \
    __HOST_DEVICE__ HIP_vector_type& operator op##=(U) noexcept;
    __MODEL_EACH_OPERATOR(__MODEL_VECTOR_ASSIGNMENT)
};

// Each has a body so that it can be constexpr, as HIP's are.
#define __MODEL_VECTOR_FUNCTION(op, ...)                                                                 \
    template <typename T, unsigned int n>                                                                \
    constexpr __VA_ARGS__ operator op(const HIP_vector_type<T, n>&, const HIP_vector_type<T, n>&) noexcept \
        __MODEL_MARK_PAIRS(op, n) { return {}; }                                                         \
    template <typename T, unsigned int n, typename U>                                                    \
    constexpr __VA_ARGS__ operator op(const HIP_vector_type<T, n>&, U) noexcept { return {}; }           \
    template <typename T, unsigned int n, typename U>                                                    \
    constexpr __VA_ARGS__ operator op(U, const HIP_vector_type<T, n>&) noexcept { return {}; }
#define __MODEL_VECTOR_ARITHMETIC(op) __MODEL_VECTOR_FUNCTION(op, HIP_vector_type<T, n>)
__MODEL_EACH_OPERATOR(__MODEL_VECTOR_ARITHMETIC)
__MODEL_VECTOR_FUNCTION(==, bool)
__MODEL_VECTOR_FUNCTION(!=, bool)

#if HIP_VERSION_MAJOR >= 7
template <typename T, unsigned int n>
__HOST_DEVICE__ typename HIP_vector_base<T, n>::Native_vec_& get_native_vector(HIP_vector_base<T, n>&);
template <typename T, unsigned int n>
__HOST_DEVICE__ const typename HIP_vector_base<T, n>::Native_vec_& get_native_vector(const HIP_vector_base<T, n>&);
template <typename T, unsigned int n> constexpr HIP_vector_type<T, n> make_vector_type(T) { return {}; }
#endif
