import os

config.name = "SYCL"
config.suffixes = [".cpp"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = config.sycl_obj_root
config.required_features = []
config.environment["LD_LIBRARY_PATH"] = config.sycl_libs_dir
config.substitutions.append(("%clangxx", config.dpcpp_compiler))
