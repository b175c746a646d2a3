// For kernels whose work is one flat list, which a dispatch may fold into two dimensions.
layout(local_size_x = GROUP_SIZE) in;

uint invocation() {
    return gl_GlobalInvocationID.y * gl_NumWorkGroups.x * GROUP_SIZE + gl_GlobalInvocationID.x;
}
