// --fast-compile builds this program in both ways on each new toolchain, and compares the two.
// It has what could go wrong in a forked compiler: macros, positions, local headers, and names of internal linkage.
#define SAMPLE_FACTOR 3
#include <sycl/detail/core.hpp>

#include "sample.hpp"

#include <sycl/specialization_id.hpp>

namespace {
constexpr sycl::specialization_id<int> Offset{__LINE__};
struct Unnamed;
} // namespace

int main() {
  int Result = __COUNTER__;
  sycl::queue Queue;
  sycl::buffer<int> Buffer{&Result, 1};
  Queue.submit([&](sycl::handler &Handler) {
    sycl::accessor Value{Buffer, Handler};
    Handler.single_task<Unnamed>([=](sycl::kernel_handler Kernel) {
      Value[0] = SAMPLE_FACTOR * Kernel.get_specialization_constant<Offset>() + __builtin_COLUMN();
    });
  });
  return report(__FILE__, __BASE_FILE__, __LINE__);
}
