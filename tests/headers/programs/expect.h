// What the host test programs share. Each prints "ok" if it reaches its end.

#pragma once

#include <cstdio>
#include <cstdlib>

#define EXPECT(...) ((__VA_ARGS__) ? void() : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #__VA_ARGS__), std::exit(1)))
