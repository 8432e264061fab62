name: order-approval
description: A large order needs someone from finance to approve it within two days.
nodes:
  placed: {type: trigger.manual}
  large:
    type: if
    params: {all: [{left: "{{ item.total }}", op: gt, right: 100}]}
  review:
    type: approval
    params:
      title: "Order {{ item.id }} for {{ item.total }}"
      roles: [finance]
      timeout: 2d
      form:
        type: object
        properties: {discount_percent: {type: integer, minimum: 0, maximum: 20}}
  accept:
    type: set
    params:
      fields:
        state: accepted
        discount_percent: "{{ item.approval.values.discount_percent | 0 }}"
  refuse:
    type: set
    params: {fields: {state: refused, why: "{{ item.approval.reason | nobody answered }}"}}
edges:
  - placed -> large
  - large.false -> accept
  - large.true -> review
  - review.approved -> accept
  - review.rejected -> refuse
  - review.timeout -> refuse
