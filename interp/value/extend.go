package value

import (
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/gospark/gospark/interp/value/native"
)

// Extend takes note that the methods of some types have changed. It reports whether any
// dynamic type is now outdated, in which case the caller passes its variables and Current to Retype.
func (u *Universe) Extend(changed []*types.Named) (outdated bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	inUse := map[*types.Named]bool{}
	for _, named := range changed {
		if named.TypeParams() != nil || u.stable.made.At(named) != nil {
			inUse[named], u.extended[named] = true, true
		}
	}
	if len(inUse) == 0 {
		return false
	}
	retire := func(t types.Type, rt any) {
		if u.reachesAny(t, inUse) {
			u.retired.Store(native.Word(rt.(reflect.Type)), t)
			u.dynamic.made.Delete(t)
			outdated = true
		}
	}
	u.dynamic.made.Iterate(retire)
	u.stable.made.Iterate(retire)
	u.stable.described, u.dynamic.described = typeutil.Map{}, typeutil.Map{}
	u.generation.Add(1)
	return outdated
}

// Current returns v under the present dynamic form of its type.
func (u *Universe) Current(v any) any {
	if u.generation.Load() == 0 {
		return v
	}
	if t, ok := u.retired.Load(wordOf(v)); ok {
		(*Iface)(unsafe.Pointer(&v)).Tab = native.Word(u.Dynamic(t.(types.Type)))
	}
	return v
}
