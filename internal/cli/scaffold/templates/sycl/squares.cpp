// The first line compiles this file. The second is repeated for each device.
// RUN: %{build} -o %t.out
// RUN: %{run} %t.out

#include <sycl/sycl.hpp>

int main() {
  constexpr int Count = 16;
  sycl::queue Queue;
  sycl::buffer<int> Squares{Count};
  Queue.submit([&](sycl::handler &Handler) {
    sycl::accessor Out{Squares, Handler, sycl::write_only, sycl::no_init};
    Handler.parallel_for(Count, [=](sycl::id<1> I) { Out[I] = I[0] * I[0]; });
  });
  sycl::host_accessor Result{Squares, sycl::read_only};
  for (int I = 0; I < Count; ++I)
    if (Result[I] != I * I)
      return 1;
}
