// Makes clang say what it knows of an expression, as a warning "hipcompat:WORD", once for each instantiation and macro
// expansion. The analysis wraps expressions in these calls, in memory. They hand their argument on unchanged.
#pragma once

#define __MODEL_MARK(word) __attribute__((deprecated("hipcompat:" word)))
#define __MODEL_MARK_IF(condition, word) __attribute__((diagnose_if(condition, "hipcompat:" word, "warning")))

#ifdef __cplusplus
#define __MODEL_IS_ZERO(it) (__builtin_constant_p(it) && ::hipcompat_probe::is_zero(it))

template <typename T, unsigned int n> struct HIP_vector_base;
template <typename T, unsigned int rank> struct HIP_vector_type;
struct hipPointerAttribute_t;
struct hipDeviceProp_t;
struct hipArray;
struct __hip_bfloat16;
struct __half2;
struct __half2_raw;

namespace hipcompat_probe {

template <bool> struct require {};
template <> struct require<true> { using type = int; };
template <bool Condition> using when = typename require<Condition>::type;
template <class T> __attribute__((host, device)) T&& any();
template <class T> using bare = __remove_cvref(T);

enum kind { other, vector, derived, inaccessible, spaced, attributes, properties };
template <kind Kind> struct is { static constexpr kind value = Kind; };

// A base that is private makes both overloads fail, where an unrelated class picks the second.
template <class T, unsigned N> constexpr is<derived> by_base(const HIP_vector_base<T, N>*);
constexpr is<attributes> by_base(const hipPointerAttribute_t*);
constexpr is<properties> by_base(const hipDeviceProp_t*);
constexpr is<other> by_base(...);
template <class T, class = void> struct base_kind : is<inaccessible> {};
template <class T> struct base_kind<T, decltype(void(by_base(any<T*>())))> : decltype(by_base(any<T*>())) {};

// A derived class can hide the vector's `data` with its own.
template <class Member, class T, unsigned N> constexpr void of_vector(Member HIP_vector_base<T, N>::*);
template <class T, class = void> struct data_kind : is<other> {};
template <class T> struct data_kind<T, decltype(of_vector(&T::data))> : is<derived> {};

template <class T, kind = base_kind<T>::value> struct object_kind : base_kind<T> {};
template <class T> struct object_kind<T, derived> : data_kind<T> {};
template <class T, unsigned N> struct object_kind<HIP_vector_type<T, N>, derived> : is<vector> {};

// So can one that is derived from a struct of HIP's.
template <class Member> constexpr void of_properties(Member hipDeviceProp_t::*);
template <class T, class = void> struct properties_kind : is<other> {};
template <class T> struct properties_kind<T, decltype(of_properties(&T::gcnArch))> : is<properties> {};
template <class T> struct object_kind<T, properties> : properties_kind<T> {};
template <class T, class = void> struct attributes_kind : is<other> {};
template <class Member> constexpr void of_attributes(Member hipPointerAttribute_t::*);
template <class T> struct attributes_kind<T, decltype(of_attributes(&T::memoryType))> : is<attributes> {};
template <class T> struct object_kind<T, attributes> : attributes_kind<T> {};

template <class T> struct kind_of : object_kind<T> {};
#define HIPCOMPAT_PROBE_SPACE(space)                                 \
    template <class T> struct kind_of<T __attribute__((address_space(space)))> \
        : is<object_kind<T>::value == other ? other : spaced> {};
HIPCOMPAT_PROBE_SPACE(1) HIPCOMPAT_PROBE_SPACE(2) HIPCOMPAT_PROBE_SPACE(3) HIPCOMPAT_PROBE_SPACE(4)
HIPCOMPAT_PROBE_SPACE(5)

// What `->` arrives at.
template <class T, class = void> struct target { using type = void; };
template <class T> struct target<T*> { using type = T; };
template <class T> struct target<T, decltype(void(any<T&>().operator->()))>
    : target<__decay(decltype(any<T&>().operator->()))> {};
template <class T> using target_of = typename target<__decay(T)>::type;

// The fix writes `*p` for `p->`.
template <class T, class = void> constexpr bool is_arrow_only = true;
template <class T> constexpr bool is_arrow_only<T, decltype(void(*any<T>()))> =
    !__is_same(bare<decltype(*any<T>())>, bare<target_of<T>>) || !__is_reference(decltype(*any<T>()));

// HIP 7's `operator[]` is not on the base class, and a derived class can hide it. HIP 6's vectors have none.
template <class T, unsigned N> constexpr void as_vector(const HIP_vector_type<T, N>*);
template <class T, class = void> constexpr bool is_full_vector = false;
template <class T> constexpr bool is_full_vector<T, decltype(as_vector(any<T*>()))> = true;
template <class T, class = void> constexpr bool gets_subscript = is_full_vector<T>;
template <class T> constexpr bool gets_subscript<T, decltype(void(any<T&>()[0]))> = false;

template <class T, class = void> constexpr bool hides_type = true;
template <class T> constexpr bool hides_type<T, decltype(of_attributes(&T::type))> = false;

template <class T> constexpr kind kind_for = kind_of<bare<T>>::value;
template <class T> constexpr bool is_array = __is_same(bare<T>, hipArray);
template <class T> constexpr bool is_bfloat16 = __is_same(bare<T>, __hip_bfloat16);
template <class T> constexpr bool is_half2 = __is_same(bare<T>, __half2) || __is_same(bare<T>, __half2_raw);
template <class T> constexpr bool is_volatile = __is_volatile(__remove_reference_t(T));

// For a vector the probe is no more constexpr than the fix is, so constant evaluation stops at it and says so.
#define HIPCOMPAT_PROBE_OBJECT(name, Object, arrow_only)                                                   \
    template <class T, when<kind_for<Object> == other || kind_for<Object> >= attributes> = 0>              \
    constexpr T&& name(T&& it) noexcept                                                                    \
        __MODEL_MARK_IF(kind_for<Object> == other, "other")                                                \
        __MODEL_MARK_IF(is_array<Object>, "array")                                                       \
        __MODEL_MARK_IF(is_bfloat16<Object>, "bfloat16")                                                   \
        __MODEL_MARK_IF(is_half2<Object>, "half2")                                                         \
        __MODEL_MARK_IF(kind_for<Object> == attributes, "memoryType")                                      \
        __MODEL_MARK_IF(kind_for<Object> == attributes && hides_type<bare<Object>>, "hides-type")          \
        __MODEL_MARK_IF(kind_for<Object> == properties, "gcnArch") { return static_cast<T&&>(it); }        \
    template <class T, when<kind_for<Object> != other && kind_for<Object> < attributes> = 0>               \
    __attribute__((host, device)) T&& name(T&& it) noexcept                                                \
        __MODEL_MARK_IF(kind_for<Object> == vector, "vector")                                              \
        __MODEL_MARK_IF(kind_for<Object> == derived, "derived")                                            \
        __MODEL_MARK_IF(kind_for<Object> == inaccessible, "private")                                       \
        __MODEL_MARK_IF(kind_for<Object> == spaced, "address-space")                                       \
        __MODEL_MARK_IF(kind_for<Object> == derived && !gets_subscript<bare<Object>>, "no-subscript")      \
        __MODEL_MARK_IF(arrow_only, "arrow-only")                                                          \
        __MODEL_MARK_IF(!__is_reference(T), "temporary")                                                   \
        __MODEL_MARK_IF(is_volatile<Object>, "volatile");
HIPCOMPAT_PROBE_OBJECT(object, T, false)
HIPCOMPAT_PROBE_OBJECT(pointee, target_of<T>, is_arrow_only<T>)

// Where a failed substitution is no error, clang drops warnings, but not those from a class that it instantiates there.
template <bool IsVector> constexpr bool say() __MODEL_MARK_IF(IsVector, "tested") __MODEL_MARK_IF(!IsVector, "other") { return true; }
template <int Site, class T> struct telling {
    static_assert(say<kind_for<T> == vector || kind_for<T> == derived>());
    using type = T&&;
};
template <int Site, class T> __attribute__((host, device)) typename telling<Site, T>::type tested(T&&);

// The probe's name is an argument so that it is spelled, and so reported, at the site.
#define HIPCOMPAT_PROBE_TYPE(probe, ...) \
    ::hipcompat_probe::bare<decltype(probe(::hipcompat_probe::any<__VA_ARGS__&>()))>
#define HIPCOMPAT_PROBE_PATH(probe, Outer, inner) \
    ::hipcompat_probe::bare<decltype(probe(::hipcompat_probe::any<Outer&>().inner))>

template <class T> constexpr bool is_number = __is_integral(bare<T>) || __is_floating_point(bare<T>) || __is_enum(bare<T>);

// -0.0 is not zero here: its other lanes would differ.
template <class T> constexpr bool is_zero(const T& it) {
    if constexpr (is_number<T>) return it == T() && __builtin_copysign(1.0, static_cast<double>(it)) > 0;
    return false;
}

// Numbers go by copy, since a bit-field or a native vector's lane binds to no reference.
template <class T, when<is_number<T>> = 0>
constexpr T value(T it) noexcept
    __MODEL_MARK_IF(sizeof(T) == 8, "64-bit") __MODEL_MARK_IF(sizeof(T) != 8, "narrow") { return it; }
template <class T, when<!is_number<T>> = 0>
constexpr T&& value(T&& it) noexcept __MODEL_MARK_IF(true, "other") { return static_cast<T&&>(it); }

// Gives each call its own type. Otherwise only the first `emplace_back(2.f)` would be instantiated, and so reported.
template <class T, int Site> struct numbered {
    T number;
    constexpr operator T() const { return number; }
};
template <int Site, class T, when<is_number<T>> = 0>
constexpr numbered<T, Site> forwarded(T it) noexcept __MODEL_MARK_IF(is_zero(it), "forwards-zero") { return {it}; }
template <int Site, class T, when<!is_number<T>> = 0>
constexpr T&& forwarded(T&& it) noexcept { return static_cast<T&&>(it); }

// In the host pass, only a kernel or a function for the device alone prefers the first.
#ifdef __HIP__
__attribute__((device)) __MODEL_MARK("device") char side();
#endif
__attribute__((host)) char side();

}  // namespace hipcompat_probe
#endif
