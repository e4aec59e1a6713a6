# Builds the suite once, runs it in shards on each kind of GPU, merges each kind's results, and
# groups the failures of all kinds by cause.
# Save it as .gitlab-ci.yml, and change the suite's path, the runners' tags, the selectors
# and GPU_AOT_TARGET.
# Every runner has e2elit on PATH. The builder also has the SYCL compiler, and the GPU runners have sycl-ls.
# `exec` lets a signal to the shell reach e2elit. No later line of the script runs, so keep it last.
stages: [build, run, merge, triage]

# A job that reaches its timeout uploads nothing, so the script ends before that, and a shard earlier still.
default:
  timeout: 1h

variables:
  SUITE: test-e2e
  # The architectures of all the GPU runners. The builder has none of those GPUs, so it has to be told.
  GPU_AOT_TARGET: intel_gpu_bmg_g21,intel_gpu_pvc
  RUNNER_SCRIPT_TIMEOUT: 55m

# One test that does not compile should cost neither the cache nor the other tests' runs.
build:
  stage: build
  tags: [linux]
  script:
    - >-
      exec e2elit -sv "$SUITE" --exec-root build-e2e --cache-dir compile-cache
      --param test-mode=build-only --param sycl_build_targets=spir --archive-out tests.tar.zst
      --param "gpu_aot_target=$GPU_AOT_TARGET" -o build.json
  cache:
    key: e2elit
    paths: [compile-cache]
    when: always
  artifacts:
    paths: [tests.tar.zst, build.json]
    when: always
    expire_in: 3 days

.run:
  stage: run
  needs: [build]
  when: always
  parallel: 4
  script:
    - >-
      exec e2elit -sv "$SUITE" --exec-root build-e2e
      --param test-mode=run-only --archive tests.tar.zst --param "sycl_devices=$DEVICES"
      --num-shards "$CI_NODE_TOTAL" --run-shard "$CI_NODE_INDEX"
      --timeout 600 --max-time 3000 --strict -o "shard-$CI_NODE_INDEX.json"
  artifacts:
    paths: ["shard-*.json"]
    when: always

.merge:
  stage: merge
  tags: [linux]
  when: always
  script:
    - exec e2elit merge -o "$CI_JOB_NAME.json" --html report.html --xunit-xml-output report.xml shard-*.json
  artifacts:
    paths: ["$CI_JOB_NAME.json", report.html]
    reports:
      junit: report.xml
    when: always

run-bmg:
  extends: .run
  tags: [linux, bmg]
  variables:
    DEVICES: level_zero:arch-intel_gpu_bmg_g21

merge-bmg:
  extends: .merge
  needs: [run-bmg]

run-pvc:
  extends: .run
  tags: [linux, pvc]
  variables:
    DEVICES: level_zero:arch-intel_gpu_pvc

merge-pvc:
  extends: .merge
  needs: [run-pvc]

# To see what is new and what is flaky, also give it the reports of earlier pipelines.
triage:
  stage: triage
  tags: [linux]
  needs: [build, merge-bmg, merge-pvc]
  when: always
  script:
    - exec e2elit triage --html fleet.html build.json bmg=merge-bmg.json pvc=merge-pvc.json
  artifacts:
    paths: [fleet.html]
    when: always
