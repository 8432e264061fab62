name: large-orders
description: List the orders over 50, largest first. It needs no code of yours.
nodes:
  placed: {type: trigger.manual}
  large:
    type: filter
    params: {all: [{left: "{{ item.total }}", op: gt, right: 50}]}
  ranked:
    type: sort
    params: {by: total, order: desc}
  line:
    type: set
    params:
      fields: {text: "Order {{ item.id }} from {{ item.customer }}: {{ item.total }}"}
      keep: false
edges:
  - placed -> large -> ranked -> line
