// What every conversion kernel starts with.
#include "lib/fetch.glsl"
#include "lib/region.glsl"
#if FILTERS
#include "lib/filters.glsl"
#endif
#include "lib/sink.glsl"
#include "lib/argmax.glsl"

uniform vec2 roundedSpan;  // The source pixels to an output pixel, as PyTorch's float32 has it.
uniform ivec2 intermediateSize;  // For BILINEAR_TWICE.

// Sets the source's layer and the channel group from the dispatch's third axis. Returns the item.
int selectWork(int index) {
    int item = SINK_WIDE != 0 ? index / groupCount : index;
    channelGroup = SINK_WIDE != 0 ? index - item * groupCount : 0;
    selectItem(item);
    return item;
}
