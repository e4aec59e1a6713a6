#pragma once
#include <cstdio>

inline int report(const char *File, const char *Base, int Line) {
  return std::printf("%s %s %d %s %d\n", File, Base, Line, __FILE__, __COUNTER__);
}
