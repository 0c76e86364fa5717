package check

// LastEntry returns the number of the latest entry.
func (c *Checker) LastEntry() int { return c.entries }

// Undefine forgets a name, as if no entry had defined it.
func (c *Checker) Undefine(name string) { delete(c.names, name) }
