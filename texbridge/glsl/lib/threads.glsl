// Which work a thread has. A long pass is dispatched in pieces; see engine/plan/watchdog.py.
uniform ivec3 firstGroup;

ivec3 groupId() {
    return ivec3(gl_WorkGroupID) + (SOFTWARE != 0 ? ivec3(0) : firstGroup);
}

ivec2 threadId() {
    return groupId().xy * ivec2(gl_WorkGroupSize.xy) + ivec2(gl_LocalInvocationID.xy);
}
