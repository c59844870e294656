// From power moments to the share of absorbance in front of a depth.
//
// Exactly one distribution of N + 1 points has these moments and a point at that depth, and its mass in front is the
// least that any has. The other points are the roots of a polynomial, and each point's mass is the reciprocal of
// v' H^-1 v, for its powers v and the moments' Hankel matrix H.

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
            if (column > row) continue;
            float rest = mix(moments[row + column], SAFE_MOMENTS[row + column], BIAS);
            for (int k = 0; k < N; k++) {
                if (k < column) rest -= L(row, k) * L(column, k) * diagonal[k];
            }
            if (column == row) diagonal[row] = max(rest, BIAS * 1e-3);
            else L(row, column) = rest / diagonal[column];
        }
    }
}

// Gives the mass of a point at z, and D^-1 L^-1 v.
float mass_at(float z, out float scaled[N + 1]) {
    float solved[N + 1];
    float power = 1.0;
    float sum = 0.0;
    for (int row = 0; row <= N; row++) {
        solved[row] = power;
        for (int k = 0; k < N; k++) {
            if (k < row) solved[row] -= L(row, k) * solved[k];
        }
        scaled[row] = solved[row] / diagonal[row];
        sum += solved[row] * scaled[row];
        power *= z;
    }
    return 1.0 / sum;
}

float mass_if_in_front(float root, float z) {
    float unused[N + 1];
    // Far outside the scene there is no mass, and the powers would overflow.
    return root < z && root > -1e3 ? mass_at(root, unused) : 0.0;
}

// Laguerre's method, which converges from anywhere when all roots are real. Terms above `degree` are zero.
float root_near_zero(float terms[N + 1], float degree) {
    float x = 0.0;
    for (int iteration = 0; iteration < 6; iteration++) {
        vec3 p = vec3(0.0);  // the value, the slope and half the curvature
        for (int i = N; i >= 0; i--) p = p * x + vec3(terms[i], p.xy);
        float spread = sqrt(max((degree - 1.0) * ((degree - 1.0) * p.y * p.y - 2.0 * degree * p.x * p.z), 0.0));
        float divisor = p.y + (p.y < 0.0 ? -spread : spread);
        if (divisor != 0.0) x -= degree * p.x / divisor;
    }
    return x;
}

float share_in_front(float moments[MOMENTS + 1], float z) {
    factorise(moments);
    float terms[N + 1];
    float share = OVERESTIMATION * mass_at(z, terms);
    for (int row = N - 1; row >= 0; row--) {
        for (int k = 1; k <= N; k++) {
            if (k > row) terms[row] -= L(k, row) * terms[k];
        }
    }
    for (int degree = N; degree > 2; degree--) {
        float root = root_near_zero(terms, float(degree));
        share += mass_if_in_front(root, z);
        float carried = 0.0;
        for (int i = N; i >= 0; i--) {
            float next = terms[i] + carried * root;
            terms[i] = carried;
            carried = next;
        }
    }
    float spread = sqrt(max(terms[1] * terms[1] - 4.0 * terms[2] * terms[0], 0.0));
    float q = -0.5 * (terms[1] + (terms[1] < 0.0 ? -spread : spread));
    share += mass_if_in_front(terms[0] / q, z) + mass_if_in_front(q / terms[2], z);
    return min(share, 1.0);
}
