//go:build !amd64 || purego

package csvfile

func (x *index) addUsualBlocks() {}
