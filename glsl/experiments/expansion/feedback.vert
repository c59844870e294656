#version 330
#include "experiments/expansion/rule.glsl"

in Item a_item;
flat out Item v_item;

void main() {
    v_item = a_item;
}
