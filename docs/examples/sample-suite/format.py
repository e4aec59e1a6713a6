"""Lets lit run the sample tests on the first device. e2elit has its own implementation of this class."""

import os
import subprocess

import lit.formats
import lit.LitConfig
import lit.Test
import lit.TestRunner


class SYCLEndToEndTest(lit.formats.ShTest):
    def execute(self, test: lit.Test.Test, lit_config: lit.LitConfig.LitConfig) -> lit.Test.Result:
        config = test.config
        device = config.sycl_devices[0]
        sycl_ls = os.path.join(os.path.dirname(config.dpcpp_compiler), "sycl-ls")
        environment = dict(config.environment, ONEAPI_DEVICE_SELECTOR=device)
        listing = subprocess.run([sycl_ls, "--verbose"], env=environment, capture_output=True, text=True).stdout
        aspects = listing.partition("Aspects")[2].partition("\n")[0]
        config.available_features.update("aspect-" + name for name in aspects.split())
        substitutions = [("%{build}", "%clangxx -fsycl %s"), ("%{run}", f"env ONEAPI_DEVICE_SELECTOR={device}")]
        return lit.TestRunner.executeShTest(test, lit_config, False, substitutions)
