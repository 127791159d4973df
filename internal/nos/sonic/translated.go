package sonic

import (
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// A QoS is the QoS tables of CONFIG_DB, for a reader whose commands stand for their rows.
type QoS struct{ config }

// NewQoS takes the advice for a port with PFC and no map of priority groups.
func NewQoS(log *nos.Log, bindGroups string) *QoS {
	return &QoS{config{log: log, db: database{}, bindGroups: bindGroups}}
}

// Add makes a row, if it is new.
func (q *QoS) Add(table, key string, origin *model.Origin) { q.db.at(table, key, origin) }

// Set gives a field of a row its text.
func (q *QoS) Set(table, key, field, text string, origin *model.Origin) {
	q.db.at(table, key, origin).set(field, text, origin)
}

// Apply gives ports their classes, PFC, watchdogs, WRED and schedulers. It leaves their buffers to the platform.
func (q *QoS) Apply(ports []*model.Port) {
	c := &converter{
		config: &q.config, device: &model.Device{Ports: ports},
		priorityMaps: map[*row]*model.PriorityMap{}, dscpMaps: map[*row]*model.DSCPMap{},
	}
	for _, p := range ports {
		c.classify(p)
		c.flowControl(p)
		c.schedule(p)
	}
	q.dropRepeats()
}
