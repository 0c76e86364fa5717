package function

// Contribution is what one share added, on its way from a cluster's worker to the driver's Set.
type Contribution struct {
	Share    Share
	Int      int
	Float    float64
	Complete bool
}

// TakeContributions returns and forgets what has been Set.
func (a *Accumulator) TakeContributions() (taken []Contribution) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for share, added := range a.shares {
		taken = append(taken, Contribution{share, added.Int, added.Float, added.complete})
	}
	clear(a.shares)
	return taken
}
