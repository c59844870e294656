// Some drivers give all the loops of an invocation one budget of iterations, and once it is spent they leave every
// loop early with no error. A last loop of known length tells whether that has happened.

uniform int u_two;

bool loops_were_cut_short() {
    int trail = 1;
    for (int i = 0; i < u_two; i++) trail = trail * 3 + i;
    return trail != 10;
}
