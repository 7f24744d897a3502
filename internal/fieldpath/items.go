package fieldpath

import (
	"encoding/json"
	"slices"
)

// ItemID tells an item from the others of its list, whatever its position and the defaults that it is given:
// a map by its name or its path if it has one, and anything else by its value.
func ItemID(item any) string {
	switch {
	case Text(item, "metadata", "name") != "":
		item = []string{"object", Text(item, "kind"), Text(item, "metadata", "name")}
	case Text(item, "name") != "":
		item = []string{"name", Text(item, "name")}
	case Text(item, "path") != "":
		item = []string{"path", Text(item, "path")}
	}
	id, _ := json.Marshal(item) // it was decoded from JSON
	return string(id)
}

// Named reports whether an item has a name or a path to be known by.
func Named(item any) bool {
	return Text(item, "metadata", "name")+Text(item, "name")+Text(item, "path") != ""
}

// IndexOf returns the position in a list of the item with the same ItemID, or -1.
func IndexOf(list []any, item any) int {
	id := ItemID(item)
	return slices.IndexFunc(list, func(other any) bool { return ItemID(other) == id })
}

// Append adds an item to the end of the list at the path, which it makes if there is none. Like Set, it reports
// false where that cannot be done.
func (p Path) Append(document, item any) bool {
	value, _ := p.Get(document)
	list, isList := value.([]any)
	return (isList || value == nil) && p.Set(document, append(slices.Clip(list), item))
}
