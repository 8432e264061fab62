name: orders
description: Charge each order, with a discount on the large ones, and sum up.
nodes:
  placed: {type: trigger.manual}
  large:
    type: if
    params: {all: [{left: "{{ item.total }}", op: gt, right: 100}]}
  discount:
    type: set
    params: {fields: {discount_percent: 10}}
  reserve:
    type: stock.reserve
    params: {order: "{{ item.id }}"}
    retry: {attempts: 3, backoff: 700ms}
  charge:
    type: billing.charge
    params:
      order: "{{ item.id }}"
      total: "{{ item.total }}"
      discount_percent: "{{ item.discount_percent | 0 }}"
    timeout: 10s
  receipts:
    type: sort
    params: {by: order}
edges:
  - placed -> large
  - large.true -> discount -> reserve
  - large.false -> reserve
  - reserve -> charge -> receipts
