// Subgroups, where the driver has them. This has to come before any declaration.

#if defined(GL_KHR_shader_subgroup_shuffle) && defined(GL_KHR_shader_subgroup_arithmetic)
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#define HAS_SUBGROUPS 1
// Whether each 32 lanes of a workgroup of one dimension are in one subgroup.
#define ARE_SUBGROUPS_WIDE (gl_SubgroupSize >= 32u && gl_NumSubgroups * gl_SubgroupSize == gl_WorkGroupSize.x)
#else
#define HAS_SUBGROUPS 0
#endif
