package rowdelta

import (
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/row"
)

// A role is a use that a flag makes of a column.
type role struct{ flag, column string }

func rolesOf(flag string, columns ...string) (roles []role) {
	for _, column := range columns {
		if column != "" {
			roles = append(roles, role{flag, column})
		}
	}
	return roles
}

func twoRoles(column, first, second string) error {
	return fmt.Errorf("column %s has two roles: %s and %s", column, first, second)
}

// bookkeeping names the columns that the job keeps by itself.
func (r *run) bookkeeping() []string {
	h := &r.History
	return []string{h.ValidFrom, h.ValidTo, h.Current.Column, h.Version, r.DeletedColumn.Column, r.Checksum.Column}
}

// filled returns the roles of the columns whose values the load works out.
func (j *Job) filled() []role {
	h := &j.History
	roles := slices.Concat(
		rolesOf("--generated-key", j.GeneratedKey), rolesOf("--deleted-column", j.DeletedColumn.Column), rolesOf("--checksum", j.Checksum.Column),
		rolesOf("--valid-from", h.ValidFrom), rolesOf("--valid-to", h.ValidTo),
		rolesOf("--current-column", h.Current.Column), rolesOf("--version-column", h.Version),
	)
	for _, pair := range h.Type3 {
		roles = append(roles, rolesOf("--type3", pair.Previous)...)
	}
	return roles
}

// overwritten returns the roles of history's columns of types 1 and 3.
func (j *Job) overwritten() []role {
	h := &j.History
	roles := slices.Concat(rolesOf("--type1", h.Type1...), rolesOf("--type1-current", h.Type1Current...))
	for _, pair := range h.Type3 {
		roles = append(roles, rolesOf("--type3", pair.Column)...)
	}
	return roles
}

// setOn returns the roles of the columns that --set writes on one kind of row.
func (j *Job) setOn(when When) (roles []role) {
	for _, set := range j.Set {
		if set.When == when || set.When == OnWrite && when != OnEmptyRow {
			roles = append(roles, role{"--set", set.Column})
		}
	}
	return roles
}

// sets reports whether --set writes a column on inserts or updates.
func (j *Job) sets(column string) bool {
	return slices.ContainsFunc(j.Set, func(set Set) bool { return set.When != OnEmptyRow && row.SameName(set.Column, column) })
}

// checkRoles rejects flags that are at odds about a column. Package history checks its own.
func (j *Job) checkRoles() error {
	h, filled, overwritten := &j.History, j.filled(), j.overwritten()
	sets := slices.Concat(j.setOn(OnInsert), j.setOn(OnUpdate))
	var effective []role
	if !row.SameName(h.Effective, h.ValidFrom) {
		effective = rolesOf("--effective", h.Effective)
	}
	compared := slices.Concat(rolesOf("--compare", j.Compare...), overwritten)
	fromSource := slices.Concat(rolesOf("--key", j.Key...), rolesOf("--type0", h.Type0...), compared)
	for _, sides := range [][2][]role{
		{filled, slices.Concat(fromSource, effective, sets, j.setOn(OnEmptyRow))},
		{sets, fromSource},
		{overwritten, slices.Concat(rolesOf("--ignore", j.Ignore...), effective)},
	} {
		if err := clash(sides[0], sides[1]); err != nil {
			return err
		}
	}
	for _, roles := range [][]role{filled, j.setOn(OnInsert), j.setOn(OnUpdate), j.setOn(OnEmptyRow)} {
		for i := range roles {
			if err := clash(roles[i:i+1], roles[i+1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// clash returns an error for the first column that has a role in both lists.
func clash(some, others []role) error {
	for _, a := range some {
		for _, b := range others {
			if row.SameName(a.column, b.column) {
				return twoRoles(a.column, a.flag, b.flag)
			}
		}
	}
	return nil
}

// checkOffer rejects a source that has a column which the load fills in.
func (j *Job) checkOffer(o *offer) error {
	if err := clash(j.filled(), rolesOf("a column of the source", o.schema().Names()...)); err != nil {
		return fmt.Errorf("%w; --drop or --rename the source's", err)
	}
	return nil
}
