// Checks the bit casts and the byte order functions.

#include <algorithm>
#include <cstring>

#include "expect.h"
#include "hipcompat_bitcast.h"
#include "hipcompat_endian.h"

using namespace hipcompat;

static_assert(float_as_int(-2.0f) == -0x40000000 && uint_as_float(0x3f800000) == 1.0f, "");
static_assert(hiloint2double(0x3ff00000, 0) == 1.0, "the words are not swapped");
static_assert(double_as_longlong(hiloint2double(0x3ff00000, -1)) == 0x3ff00000ffffffff, "lo is not sign-extended");
static_assert(double2hiint(-2.0) == -0x40000000 && double2loint(longlong_as_double(0x1fffffffe)) == -2, "");
static_assert(byteswap(0x01020304) == 0x04030201 && byteswap(int16_t{0x80}) == -0x8000, "");

enum class Opcode : uint16_t { write = 0x0102 };

// `bytes` is `value` with its most significant byte first.
template <class T>
void check(T value, const char* bytes) {
  char reversed[sizeof(T)];
  std::reverse_copy(bytes, bytes + sizeof(T), reversed);
  alignas(8) char buffer[sizeof(T) + 2] = {};
  char* const unaligned = buffer + 1;

  store_be(unaligned, value);
  EXPECT(!std::memcmp(unaligned, bytes, sizeof(T)) && load_be<T>(unaligned) == value);
  EXPECT(load_le<T>(unaligned) == byteswap(value));
  store_le(unaligned, value);
  EXPECT(!std::memcmp(unaligned, reversed, sizeof(T)) && load_le<T>(unaligned) == value);
  EXPECT(buffer[0] == 0 && buffer[sizeof(T) + 1] == 0);

  T stored;
  swap_endian_store(&stored, value);
  EXPECT(stored == byteswap(value) && byteswap(stored) == value);
}

int main() {
  check<uint8_t>(0x81, "\x81");
  check<int16_t>(-0x7efe, "\x81\x02");
  check<uint16_t>(0x8102, "\x81\x02");
  check<int32_t>(-2, "\xff\xff\xff\xfe");
  check<uint32_t>(0x81020384, "\x81\x02\x03\x84");
  check<int64_t>(-2, "\xff\xff\xff\xff\xff\xff\xff\xfe");
  check<uint64_t>(0x8102030405060788, "\x81\x02\x03\x04\x05\x06\x07\x88");
  check<long long>(0x0102030405060708, "\x01\x02\x03\x04\x05\x06\x07\x08");
  check<float>(-2.5f, "\xc0\x20\0\0");
  check<double>(-2.5, "\xc0\x04\0\0\0\0\0\0");
  check<Opcode>(Opcode::write, "\x01\x02");

  uint16_t field;
  swap_endian_store(&field, 1);
  EXPECT(field == 0x100);
  std::puts("ok");
}
