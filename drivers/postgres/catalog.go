package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/rowdelta/rowdelta/drivers"
)

// The values of [drivers.Table.Native].
const (
	plainTable = "plain"    // an ordinary table, with no children
	viaInsert  = "indirect" // a view, or a table with rules or row security, which COPY cannot fill
)

// A relation is a table, view or sequence. Its OID is zero if it does not exist.
type relation struct {
	OID    int64  `db:"oid"`
	Schema string `db:"schema"`
	Name   string `db:"name"`
}

// locate finds a name as it is spelled, or else folded to lower case as SQL would.
func (d Dialect) locate(ctx context.Context, conn *drivers.Conn, name drivers.Name) (found relation, err error) {
	schema, table := name.Split()
	prefix, folded := "", ""
	if schema != "" {
		prefix, folded = d.Quote(schema)+".", d.Quote(strings.ToLower(schema))+"."
	}
	err = conn.GetContext(ctx, &found, `
		SELECT coalesce(c.oid, 0) AS oid, coalesce(c.relname::text, $4) AS name,
			coalesce(n.nspname::text, nullif($3, ''), current_schema(), 'public') AS schema
		FROM (SELECT coalesce(to_regclass($1), to_regclass($2)) AS oid) wanted
		LEFT JOIN pg_class c USING (oid) LEFT JOIN pg_namespace n ON n.oid = c.relnamespace`,
		prefix+d.Quote(table), folded+d.Quote(strings.ToLower(table)), schema, table)
	return found, err
}

func (d Dialect) qualify(r relation) string { return d.Quote(r.Schema) + "." + d.Quote(r.Name) }

// The estimate is the last count scaled to the present size, or a guess from the size alone.
const tableQuery = `
	SELECT c.relkind::text AS kind, c.relhassubclass AS has_children, c.relhasrules OR c.relrowsecurity AS indirect,
		c.relhastriggers AS has_triggers,
		(SELECT coalesce(sum(pg_relation_size(p.oid) / 8192 *
				CASE WHEN p.reltuples > 0 AND p.relpages > 0 THEN p.reltuples / p.relpages ELSE 50 END), 0)::bigint
			FROM pg_class p WHERE p.oid = c.oid OR p.oid IN (SELECT relid FROM pg_partition_tree(c.oid))) AS estimate
	FROM pg_class c WHERE c.oid = $1`

// A domain counts as the type beneath it.
const columnQuery = `
	WITH RECURSIVE typed AS (
		SELECT attnum, atttypid AS type, atttypmod AS modifier, attnotnull AS not_null, atthasdef AS has_default
		FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
		UNION ALL
		SELECT attnum, t.typbasetype, t.typtypmod, not_null OR t.typnotnull, has_default OR t.typdefaultbin IS NOT NULL
		FROM typed JOIN pg_type t ON t.oid = typed.type WHERE t.typtype = 'd')
	SELECT a.attname AS name, modifier, not_null, has_default, a.attgenerated <> '' AS computed,
		CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN t.typname::text ELSE '' END AS type,
		format_type(t.oid, modifier) || CASE WHEN a.attcollation NOT IN (0, t.typcollation)
			THEN ' COLLATE ' || co.collnamespace::regnamespace || '.' || quote_ident(co.collname) ELSE '' END AS declared,
		coalesce((SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = $1 AND adnum = a.attnum),
			(SELECT typdefault FROM pg_type WHERE oid = a.atttypid), '') AS default_sql,
		NOT coalesce(co.collisdeterministic, true) AS inexact, a.attidentity = 'a' AS insert_only,
		t.typtype IN ('e', 'r') OR EXISTS (SELECT FROM pg_opclass o JOIN pg_am m ON m.oid = o.opcmethod
			WHERE m.amname = 'btree' AND o.opcdefault AND o.opcintype = t.oid) AS ordered,
		` + sequenceOf + ` IS NOT NULL AS identity
	FROM typed JOIN pg_type t ON t.oid = typed.type AND t.typtype <> 'd'
	JOIN pg_attribute a ON a.attrelid = $1 AND a.attnum = typed.attnum
	LEFT JOIN pg_collation co ON co.oid = a.attcollation
	ORDER BY a.attnum`

// sequenceOf is the sequence that numbers the column a: its own, or the one that its default draws from.
const sequenceOf = `coalesce(pg_get_serial_sequence(a.attrelid::regclass::text, a.attname)::regclass,
	(SELECT min(dep.refobjid)::regclass FROM pg_attrdef def
		JOIN pg_depend dep ON dep.classid = 'pg_attrdef'::regclass AND dep.objid = def.oid
		JOIN pg_sequence ON seqrelid = dep.refobjid
		WHERE def.adrelid = a.attrelid AND def.adnum = a.attnum AND pg_get_expr(adbin, adrelid) ~ '^nextval\([^()]*\)$'))`

const indexQuery = `
	SELECT i.indexrelid::text AS index_name, coalesce(a.attname, '') AS column_name, i.indisprimary AS is_primary,
		i.indisunique AND i.indpred IS NULL AS is_unique, i.indpred IS NOT NULL AS is_partial,
		coalesce(CASE WHEN i.indisunique AND i.indpred IS NOT NULL THEN (SELECT attname::text FROM pg_attribute
			WHERE attrelid = i.indrelid AND pg_get_expr(i.indpred, i.indrelid) IN (quote_ident(attname), format('(%I = true)', attname))) END, '') AS unique_if
	FROM pg_index i CROSS JOIN unnest(i.indkey) WITH ORDINALITY k (attnum, position)
	LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
	WHERE i.indrelid = $1 AND i.indisvalid AND k.position <= i.indnkeyatts
	ORDER BY i.indexrelid, k.position`

type catalogColumn struct {
	Name       string `db:"name"`
	Type       string `db:"type"`
	Modifier   int    `db:"modifier"`
	Declared   string `db:"declared"`
	NotNull    bool   `db:"not_null"`
	HasDefault bool   `db:"has_default"`
	DefaultSQL string `db:"default_sql"`
	Computed   bool   `db:"computed"`
	Identity   bool   `db:"identity"`
	InsertOnly bool   `db:"insert_only"`
	Inexact    bool   `db:"inexact"`
	Ordered    bool   `db:"ordered"`
}

// Describe implements [drivers.Catalog].
func (d Dialect) Describe(ctx context.Context, conn *drivers.Conn, name drivers.Name) (*drivers.Table, error) {
	found, err := d.locate(ctx, conn, name)
	if err != nil {
		return nil, err
	}
	t := &drivers.Table{Name: string(name), SQL: d.qualify(found), Missing: found.OID == 0}
	if t.Missing {
		return t, nil
	}
	bare, err := describeKind(ctx, conn, found, t)
	if err != nil {
		return nil, err
	}
	var columns []catalogColumn
	if err := conn.SelectContext(ctx, &columns, columnQuery, found.OID); err != nil {
		return nil, err
	}
	for _, found := range columns {
		c := column(found.Type, found.Modifier)
		c.Name, c.NotNull, c.Declared, c.Computed = found.Name, found.NotNull, found.Declared, found.Computed
		c.Identity, c.Default, c.DefaultSQL = found.Identity, found.HasDefault || found.Identity, found.DefaultSQL
		c.Inexact, c.Type.Array = found.Inexact || c.ServerChecked, arrayOf(found.Declared)
		c.InsertOnly = found.InsertOnly
		if c.ServerChecked && !found.Ordered {
			c.Native = unordered
		}
		t.Columns = append(t.Columns, c)
	}
	var indexes []drivers.IndexColumn
	if err := conn.SelectContext(ctx, &indexes, indexQuery, found.OID); err != nil {
		return nil, err
	}
	t.SetIndexes(indexes)
	if !bare { // These queries take as long as the rest of a small load.
		if err := describeEffects(ctx, conn, found, t); err != nil {
			return nil, err
		}
		if t.View {
			return t, describeView(ctx, conn, found, t)
		}
		if err := describeForeignKeys(ctx, conn, found.OID, t); err != nil {
			return nil, err
		}
	}
	return t, conn.SelectContext(ctx, &t.Uniques, uniqueQuery, found.OID)
}

// describeKind also reports whether the table is bare: plain, and without triggers. A foreign key
// puts triggers on both its tables, so a bare one has nothing to do with any.
func describeKind(ctx context.Context, conn *drivers.Conn, r relation, t *drivers.Table) (bare bool, err error) {
	var found struct {
		Kind        string `db:"kind"`
		HasChildren bool   `db:"has_children"`
		Indirect    bool   `db:"indirect"`
		HasTriggers bool   `db:"has_triggers"`
		Estimate    int64  `db:"estimate"`
	}
	if err := conn.GetContext(ctx, &found, tableQuery, r.OID); err != nil {
		return false, err
	}
	t.EstimatedRows, t.View = found.Estimate, found.Kind == "v"
	switch {
	case !strings.ContainsAny(found.Kind, "rpvmf"):
		return false, fmt.Errorf("%s is not a table or view", t.SQL)
	case found.Kind == "m":
		t.Unwritable = "it is a materialized view"
	case found.Kind == "f":
		t.Unwritable = "it is a foreign table, which may not roll back"
	case found.Indirect:
		t.Native = viaInsert
	case found.Kind == "r" && !found.HasChildren:
		t.Native = plainTable
	}
	return t.Native == plainTable && !found.HasTriggers, nil
}
