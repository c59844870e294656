// From power moments to the share of absorbance in front of a depth.
//
// Exactly one distribution of N + 1 points has these moments and a point at that depth, and its mass in front is the
// least that any has. The other points are the roots of a polynomial, whose terms come from the moments' Hankel
// matrix H. That mass is the mean of the polynomial that is 1 at the points in front and 0 at those behind.

const int N = MOMENTS / 2;
// How much of the point at the depth itself counts as in front.
const float OVERESTIMATION = 0.25;

// Pulling the moments slightly towards these keeps H positive definite despite rounding.
#if MOMENTS == 4
const float BIAS = 5e-7;
const float SAFE_MOMENTS[5] = float[](1.0, 0.0, 0.375, 0.0, 0.375);
#elif MOMENTS == 6
const float BIAS = 5e-6;
const float SAFE_MOMENTS[7] = float[](1.0, 0.0, 0.48, 0.0, 0.451, 0.0, 0.45);
#else
const float BIAS = 5e-5;
const float SAFE_MOMENTS[9] = float[](1.0, 0.0, 0.75, 0.0, 0.67666667, 0.0, 0.63, 0.0, 0.60030303);
#endif

// H = L D L', with L by rows.
float lower[(N + 1) * (N + 1)];
float diagonal[N + 1];
#define L(row, column) lower[(row) * (N + 1) + (column)]

void factorise(float moments[MOMENTS + 1]) {
    for (int row = 0; row <= N; row++) {
        for (int column = 0; column <= N; column++) {
            float rest = moments[row + column];
            for (int k = 0; k < N; k++) {
                if (k < column && column <= row) rest -= L(row, k) * L(column, k) * diagonal[k];
            }
            if (column == row) diagonal[row] = max(rest, BIAS * 1e-3);
            if (column < row) L(row, column) = rest / diagonal[column];
        }
    }
}

// Solves H terms = (1, z, z^2, ...).
void solve(float z, out float terms[N + 1]) {
    float power = 1.0;
    for (int row = 0; row <= N; row++) {
        terms[row] = power;
        for (int k = 0; k < N; k++) {
            if (k < row) terms[row] -= L(row, k) * terms[k];
        }
        power *= z;
    }
    for (int row = N; row >= 0; row--) {
        terms[row] /= diagonal[row];
        for (int k = 1; k <= N; k++) {
            if (k > row) terms[row] -= L(k, row) * terms[k];
        }
    }
}

// Laguerre's method, which converges from anywhere when all roots are real. Terms above `degree` are zero.
float root_near_zero(float terms[N + 1], float degree) {
    float x = 0.0;
    for (int iteration = 0; iteration < 5; iteration++) {
        vec3 p = vec3(0.0);  // the value, the slope and half the curvature
        for (int i = N; i >= 0; i--) p = p * x + vec3(terms[i], p.xy);
        float spread = sqrt(max((degree - 1.0) * ((degree - 1.0) * p.y * p.y - 2.0 * degree * p.x * p.z), 0.0));
        float divisor = p.y + (p.y < 0.0 ? -spread : spread);
        if (divisor != 0.0) x -= degree * p.x / divisor;
    }
    return x;
}

// Puts the roots in points 1 to N. One that is huge or infinite comes last, where it does no harm.
void find_roots(float terms[N + 1], inout float points[N + 1]) {
    for (int degree = N; degree > 2; degree--) {
        float root = root_near_zero(terms, float(degree));
        points[N + 1 - degree] = root;
        float carried = 0.0;
        for (int i = N; i >= 0; i--) {
            float next = terms[i] + carried * root;
            terms[i] = carried;
            carried = next;
        }
    }
    float spread = sqrt(max(terms[1] * terms[1] - 4.0 * terms[2] * terms[0], 0.0));
    float q = -0.5 * (terms[1] + (terms[1] < 0.0 ? -spread : spread));
    points[N - 1] = terms[0] / q;
    points[N] = q / terms[2];
}

float share_in_front(float moments[MOMENTS + 1], float z) {
    for (int i = 0; i <= MOMENTS; i++) moments[i] = mix(moments[i], SAFE_MOMENTS[i], BIAS);
    factorise(moments);
    float terms[N + 1];
    solve(z, terms);
    float points[N + 1];
    points[0] = z;
    find_roots(terms, points);

    // Divided differences, and then from Newton's form to powers.
    terms[0] = OVERESTIMATION;
    for (int i = 1; i <= N; i++) terms[i] = points[i] < z ? 1.0 : 0.0;
    for (int order = 1; order <= N; order++) {
        for (int i = N; i >= 1; i--) {
            if (i >= order) terms[i] = (terms[i] - terms[i - 1]) / (points[i] - points[max(i - order, 0)]);
        }
    }
    for (int order = N - 1; order >= 0; order--) {
        for (int i = 0; i < N; i++) {
            if (i >= order) terms[i] -= points[order] * terms[i + 1];
        }
    }
    float share = 0.0;
    for (int i = 0; i <= N; i++) share += terms[i] * moments[i];
    return clamp(share, 0.0, 1.0);
}
