# METADATA
# description: Compares address ranges. A value that is unknown or malformed makes every test false.
package lib.cidr

import data.lib.known

# METADATA
# description: True of a string in CIDR notation.
valid(block) if {
	is_string(block)
	net.cidr_is_valid(block)
}

# METADATA
# description: True when two ranges share an address.
overlap(a, b) if {
	valid(a)
	valid(b)
	net.cidr_intersects(a, b)
}

# METADATA
# description: True when an IPv4 address lies outside a range.
excludes(block, address) if {
	valid(block)
	is_string(address)
	host := concat("/", [address, "32"])
	valid(host)
	not net.cidr_intersects(block, host)
}

# METADATA
# description: A Cluster's "pods" or "services" ranges, [] when it has none, and undefined when that is unknown.
blocks(cluster, use) := known.get(cluster, ["spec", "clusterNetwork", use, "cidrBlocks"], [])

# METADATA
# description: The length of a range's prefix, so 16 for 10.0.0.0/16.
prefix(block) := to_number(regex.replace(block, `^.*/0*(\d)`, "$1")) if valid(block)

# METADATA
# description: The length of a range's addresses, 32 or 128.
address_bits(block) := {true: 128, false: 32}[contains(block, ":")] if valid(block)
