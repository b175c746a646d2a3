"""Three JPEG XL files of 3×2 pixels, made with libjxl's `cjxl -d 0`."""

from base64 import b64decode

# The 10-bit codes 0, 60, 120 and so on, tagged as BT.2100 PQ.
PQ = b64decode("/woIQAEF5NEjDgcAAACACAIBAFAASxiLFcJRQ6I+gCO00O45tPCAwQE=")
# About 0, 14, 28 and so on, with orientation 6.
TURNED = b64decode(
    "AAAADEpYTCANCocKAAAAFGZ0eXBqeGwgAAAAAGp4bCAAAAAsanhsY/8KCEALBBSXBAgCAQBUAEsYixXCAaoXw/sDOKKi"
    "HhuVNuAsAA=="
)
# 0, 14, 28 and so on, and then its negative.
ANIMATION = b64decode(
    "/woIQMEAAopLAggCkgkAAEwASxiLFcJBwxk+gCMq6tioNGAYAAgCkgUAVABLGIsVwgmqF7D+B+DFmzpuX1s3DAA="
)
