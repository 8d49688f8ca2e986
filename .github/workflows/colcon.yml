name: colcon test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distribution: [humble, jazzy]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: ros:${{ matrix.distribution }}-ros-base
      # Docker's 64 MB would not hold the shared memory of the nodes that the tests kill.
      options: --shm-size 1g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install the dependencies in package.xml
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths . --ignore-src --default-yes --skip-keys python3-numba
      - name: colcon build, colcon test, colcon test-result
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          scripts/test
