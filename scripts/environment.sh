# The set-up that scripts/demo, scripts/test and .ci/run share. Each step is skipped once it is done.
# shellcheck shell=bash

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
opengl_packages=(libegl1 libgl1 libgl1-mesa-dri)
test_packages=(fonts-dejavu-core glslang-tools libglx-mesa0 spirv-tools xdotool xvfb)
ecosystem_packages=(
  git
  # Qt needs these to open a window.
  libdbus-1-3 libfontconfig1 libglib2.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
  libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0
)
venv=$root/.venv
constraints=$root/constraints.txt

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Install those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Going on, in the hope that it has what Debian calls: $*" >&2
    return
  fi
  local present name missing=() as_root=()
  # A package also counts as present when another one provides it, as renamed ones do.
  present=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' |
    grep '^installed' | tr -s ', ' '\n')
  for name in "$@"; do
    grep --quiet --line-regexp --fixed-strings "$name" <<<"$present" || missing+=("$name")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null ||
      fail "Packages are missing, and there is no sudo. As root, run:" \
        "  apt-get update && apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}"
  # One broken source among many makes the update fail, while the install may still work.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# Make the environment from the Python that PYTHON names, or else from python3.
create_venv() {
  local python=${PYTHON:-python3}
  if [ -z "${PYTHON:-}" ] && ! command -v python3 >/dev/null; then
    install_packages python3
  fi
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "texbridge needs Python 3.11 or newer, but $python is $("$python" --version 2>&1)." \
      "Debian 12 and Ubuntu 24.04 have one. On Ubuntu 22.04 or another older system, install one" \
      "(with uv, pyenv or conda) and name it:  PYTHON=/path/to/python3.12 $0"
  # Debian keeps the part of Python that puts pip into a venv in a package of its own.
  "$python" -c 'import ensurepip' 2>/dev/null ||
    install_packages "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
  "$python" -m venv --clear "$venv"
}

install_with_pip() {
  python -m pip install --no-compile --constraint "$constraints" "$@"
}

# Activate the environment, with texbridge and the named extra installed in it.
activate_with() {
  local installed=$venv/installed-$1.txt
  [ -x "$venv/bin/pip" ] || create_venv
  export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
  if ! cat "$root/pyproject.toml" "$constraints" | cmp --silent - "$installed"; then
    install_with_pip --editable "${root}[$1]"
    cat "$root/pyproject.toml" "$constraints" >"$installed"
  fi
}

set_up_demo() {
  constraints=/dev/null # The demo gets what a user's own install would.
  activate_with samples
  install_packages "${opengl_packages[@]}"
}

set_up_core_tests() {
  activate_with test
  install_packages "${opengl_packages[@]}" "${test_packages[@]}"
}

set_up_all_tests() {
  activate_with dev
  # pyrender works with a current PyOpenGL, but pins one that is too old for MuJoCo.
  compgen -G "$venv/lib/*/site-packages/pyrender" >/dev/null || install_with_pip --no-deps pyrender
  install_packages "${opengl_packages[@]}" "${test_packages[@]}" "${ecosystem_packages[@]}"
}
