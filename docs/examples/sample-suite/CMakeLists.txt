# The files of this folder stand in for those of intel/llvm's sycl/test-e2e in the guide to switching.
cmake_minimum_required(VERSION 3.20)
project(sycl-e2e NONE)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(check-sycl-e2e COMMAND ${Python3_EXECUTABLE} ${LLVM_LIT} -sv . USES_TERMINAL)
