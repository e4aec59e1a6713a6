"""Has the members of upstream's class that e2elit reads."""

from lit.BooleanExpression import BooleanExpression


class E2EExpr(BooleanExpression):
    build_specific_features = {
        *("build-mode", "run-mode", "linux", "jit", "cl_options", "zstd", "level_zero_dev_kit", "opencl-cpu-rt"),
        *("spirv-backend", "preview-mode", "preview-breaking-changes-supported", "has_ndebug", "sg-32", "llvm-spirv"),
        *("target-spir", "target-nvidia", "target-amd", "novel_kit", "novel-absent"),
    }
    build_specific_feature_prefixes = ("any-target-is-", "cuda-ge-")

    @staticmethod
    def check_build_features(names: set) -> None:
        prefixes = E2EExpr.build_specific_feature_prefixes
        others = [
            name for name in names if name not in E2EExpr.build_specific_features and not name.startswith(prefixes)
        ]
        if others:
            raise ValueError(f"a build cannot know {sorted(others)}")
