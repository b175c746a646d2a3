// Four pixels of a row. Those past its end hold anything.
Quad fetchQuad(ivec2 at) {
#ifdef HAS_READ_QUAD
    Quad quad = readQuad(at);
    return Quad(prepare(quad[0]), prepare(quad[1]), prepare(quad[2]), prepare(quad[3]));
#else
    ivec4 x = min(at.x + ivec4(0, 1, 2, 3), sourceSize.x - 1);
    return Quad(fetch(ivec2(x[0], at.y)), fetch(ivec2(x[1], at.y)),
                fetch(ivec2(x[2], at.y)), fetch(ivec2(x[3], at.y)));
#endif
}
