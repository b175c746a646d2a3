#version 430
// The demos' scene: balls that bounce round a mirror, ray traced so that it needs no assets.

uniform float seconds;
uniform float angle;
uniform vec2 size;
uniform vec2 clipPlanes;

in vec2 position;
layout(location = 0) out vec4 colour;
layout(location = 1) out uint id;

const int BALLS = 7, SKY = 0, FLOOR = 1, FIRST_BALL = 2;
const float FOCAL_LENGTH = 2.7, TURN = 6.2831853;
const vec3 SUN = normalize(vec3(-0.6, 0.7, 0.4));
const vec3 PAINTS[BALLS] = vec3[](
    vec3(0.02), vec3(0.85, 0.05, 0.04), vec3(0.95, 0.35, 0.02), vec3(0.9, 0.7, 0.04),
    vec3(0.04, 0.55, 0.16), vec3(0.02, 0.25, 0.85), vec3(0.42, 0.08, 0.7));

vec4 balls[BALLS];  // centre and radius

struct Hit {
    int id;
    float distance;
    vec3 point, normal, paint;
};

vec3 sky(vec3 ray) {
    vec3 air = mix(vec3(0.9, 0.8, 0.72), vec3(0.12, 0.33, 0.8), sqrt(clamp(ray.y * 1.8, 0.0, 1.0)));
    return air + 14.0 * smoothstep(0.985, 0.998, dot(ray, SUN));
}

Hit trace(vec3 origin, vec3 ray) {
    Hit hit = Hit(SKY, 1e4, vec3(0.0), vec3(0.0, 1.0, 0.0), vec3(0.0));
    if (ray.y < -1e-3) {
        hit.id = FLOOR;
        hit.distance = -origin.y / ray.y;
    }
    vec3 centre = vec3(0.0);
    for (int n = 0; n < BALLS; n++) {
        vec3 offset = balls[n].xyz - origin;
        float along = dot(offset, ray);
        float inside = along * along - dot(offset, offset) + balls[n].w * balls[n].w;
        float distance = along - sqrt(max(inside, 0.0));
        if (inside > 0.0 && distance > 1e-3 && distance < hit.distance) {
            hit.id = FIRST_BALL + n;
            hit.distance = distance;
            hit.paint = PAINTS[n];
            centre = balls[n].xyz;
        }
    }
    hit.point = origin + ray * hit.distance;
    if (hit.id == FLOOR) {
        // The tiles fade with distance, where they would shimmer.
        vec2 wave = sin(hit.point.xz * TURN / 2.4);
        vec2 tile = clamp(wave * 900.0 / (1.0 + hit.distance * hit.distance), -1.0, 1.0);
        float contrast = exp(-0.004 * hit.distance * hit.distance);
        hit.paint = vec3(0.46, 0.45, 0.45) + 0.17 * tile.x * tile.y * contrast;
    } else if (hit.id != SKY) {
        hit.normal = normalize(hit.point - centre);
    }
    return hit;
}

vec3 lit(Hit hit, vec3 ray) {
    float sun = max(dot(hit.normal, SUN), 0.0), open = 0.75 + 0.25 * hit.normal.y;
    for (int n = 0; n < BALLS; n++) {
        vec3 offset = balls[n].xyz - hit.point;
        float along = dot(offset, SUN), squared = dot(offset, offset);
        float miss = sqrt(max(squared - along * along, 0.0)) - balls[n].w;
        if (along > 0.0) sun *= smoothstep(-0.12, 0.12, miss / along);
        float facing = max(dot(hit.normal, offset), 0.0) * inversesqrt(squared);
        open *= 1.0 - facing * balls[n].w * balls[n].w / squared;
    }
    vec3 light = sun * vec3(1.15, 1.0, 0.8) + open * vec3(0.36, 0.43, 0.56);
    float haze = hit.id == SKY ? 1.0 : 1.0 - exp(-0.0012 * hit.distance * hit.distance);
    return mix(hit.paint * light, sky(ray), haze);
}

vec3 seen(vec3 eye, vec3 ray, out Hit hit) {
    hit = trace(eye, ray);
    vec3 light = lit(hit, ray);
    if (hit.id >= FIRST_BALL) {
        float grazing = pow(clamp(1.0 + dot(ray, hit.normal), 0.0, 1.0), 5.0);
        vec3 bounced = reflect(ray, hit.normal);
        float gloss = mix(hit.id == FIRST_BALL ? 0.78 : 0.06, 1.0, grazing);
        light = mix(light, lit(trace(hit.point, bounced), bounced), gloss);
    }
    return pow(clamp(light, 0.0, 1.0), vec3(1.0 / 2.2));
}

void main() {
    balls[0] = vec4(0.0, 1.15, 0.0, 1.15);
    for (int n = 1; n < BALLS; n++) {
        float around = TURN * n / (BALLS - 1) + 0.25 * seconds;
        float height = 0.55 + 0.7 * abs(sin(1.7 * seconds + 1.3 * n));
        balls[n] = vec4(2.6 * cos(around), height, 2.6 * sin(around), 0.55);
    }
    vec3 eye = vec3(7.2 * sin(angle), 2.7, 7.2 * cos(angle));
    vec3 forward = normalize(vec3(0.0, 0.85, 0.0) - eye);
    vec3 right = normalize(cross(forward, vec3(0.0, 1.0, 0.0))), up = cross(right, forward);
    mat3 camera = mat3(right * size.x / size.y, up, forward * FOCAL_LENGTH);

    Hit hit;
    vec3 ray = normalize(camera * vec3(position, 1.0));
    vec3 rgb = seen(eye, ray, hit);
    id = uint(hit.id);
    float near = clipPlanes.x, far = clipPlanes.y;
    float z = clamp(hit.distance * dot(ray, forward), near, far);
    gl_FragDepth = far * (z - near) / (z * (far - near));

    // Four more rays smooth the edges, and only the edges.
    if (dot(fwidth(rgb), vec3(1.0)) > 0.12) {
        vec2 shift = vec2(0.75, 0.25);
        for (int n = 0; n < 4; n++, shift = vec2(-shift.y, shift.x)) {
            rgb += seen(eye, normalize(camera * vec3(position + shift / size, 1.0)), hit);
        }
        rgb /= 5.0;
    }
    colour = vec4(rgb, 1.0);
}
