# What the name of a VM size tells, as Go regular expressions. A size that matches none is unknown.
# Source: MicrosoftDocs/azure-compute-docs, articles/virtual-machines: generation-2.md (204117cc), vm-naming-conventions.md
# (006d1a97) and the pages of the series under sizes/.
generation_2_only: ^Standard_([DEF]C?\d[-\d]*[a-z]*_v([6-9]|\d\d)|[DE]C\d+[a-z]+(_cc)?_v[25]|FX\d.*|M\d[-\d]*[a-z]*_v2|N[CD]\d+[a-z]+_[AH]100_v[45]|ND96asr_v4|ND40rs_v2)$
# No `s` among the features, in the families that have it as a variant.
no_premium_disks: ^Standard_(A\d+m?(_v2)?|[DEF]\d[-\d]*[a-rt-z]*(_v[2-5])?)$
# No `d` among the features, in the series where the local disk is a variant.
no_local_disk: ^Standard_([DE]\d[-\d]*(s|is)?_v4|[DE]\d[-\d]*[a-ce-z]*_v[56]|B\d+[a-z]*_v2)$
one_cpu: ^(Standard|Basic)_(A|B|D|DC|DS|F)[01]([a-z_]\w*)?$
under_2_gib: ^Standard_B2[ap]?ts_v2$
not_confidential: ^Standard_[ABDEF]S?\d
