package drivers

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Create makes what the table lacks: the table itself, with its primary key and indexes, or else
// its Missing columns. If the session does not commit, they are gone again.
func (s *Session) Create(ctx context.Context, t *Table) error {
	for _, step := range s.creation(t) {
		if _, err := s.exec(ctx, step.do); err != nil {
			return fmt.Errorf("creating table %s or its columns: %w", t.Name, err)
		}
		if !s.tx.CommitsDDL {
			continue
		}
		if step.undo != "" {
			s.undo = append(s.undo, step.undo)
		}
		if _, err := s.exec(ctx, "BEGIN"); err != nil {
			return err
		}
	}
	t.Missing = false
	for i := range t.Columns {
		t.Columns[i].Missing = false
	}
	return nil
}

type ddl struct{ do, undo string }

func (s *Session) creation(t *Table) (steps []ddl) {
	d := s.Dialect
	if !t.Missing {
		for _, c := range t.Columns {
			if c.Missing {
				steps = append(steps, ddl{
					"ALTER TABLE " + t.SQL + " ADD " + d.Quote(c.Name) + " " + c.Declared,
					"ALTER TABLE " + t.SQL + " DROP COLUMN " + d.Quote(c.Name),
				})
			}
		}
		return steps
	}
	definitions := Definitions(d, t.Columns)
	if len(t.PrimaryKey) > 0 {
		definitions += ", PRIMARY KEY (" + Names(d, t.Pick(t.PrimaryKey)) + ")"
	}
	steps = append(steps, ddl{"CREATE TABLE " + t.SQL + " (" + definitions + ")", "DROP TABLE " + t.SQL})
	for _, index := range t.Indexes {
		if !slices.Equal(index.Columns, t.PrimaryKey) {
			// The name is unique in its schema and within every engine's limit, however long the table's is.
			name := fmt.Sprintf("%.12s_key_%08x", t.Name, crc32.ChecksumIEEE([]byte(t.SQL)))
			steps = append(steps, ddl{do: "CREATE INDEX " + d.Quote(name) + " ON " + t.SQL + " (" + Names(d, t.Pick(index.Columns)) + ")"})
		}
	}
	return steps
}

// Names returns the quoted names of the columns, with commas between.
func Names(syntax Syntax, columns []Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = syntax.Quote(c.Name)
	}
	return strings.Join(names, ", ")
}

// Definitions returns the columns as CREATE TABLE lists them.
func Definitions(syntax Syntax, columns []Column) string {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		nullability := " NULL"
		if c.NotNull {
			nullability = " NOT NULL"
		}
		definitions[i] = syntax.Quote(c.Name) + " " + c.Declared + nullability
	}
	return strings.Join(definitions, ", ")
}
