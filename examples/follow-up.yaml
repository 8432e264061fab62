name: follow-up
description: Remind a customer of a quote, up to twice, unless they write back or order.
cancel_on:
  - {event: order.placed, match: {quote: "{{ trigger.quote }}"}}
nodes:
  quoted: {type: trigger.manual}
  reminders:
    type: repeat
    params:
      until: {left: "{{ item.replied }}", op: exists}
      max: 2
    body:
      nodes:
        quiet:
          type: wait.delay
          params:
            for: 3d
            cancel_on: {event: customer.replied, match: {customer: "{{ item.customer }}"}}
        office_hours:
          type: wait.until
          params:
            time: "09:00"
            days: [mon, tue, wed, thu, fri]
            zone: Europe/Paris
            cancel_on: {event: customer.replied, match: {customer: "{{ item.customer }}"}}
        remind:
          type: mail.send
          params: {to: "{{ item.customer }}", text: "Any thoughts on quote {{ item.quote }}?"}
        replied: {type: set, params: {fields: {replied: true}}}
      edges:
        - quiet -> office_hours -> remind
        - quiet.cancelled -> replied
        - office_hours.cancelled -> replied
  give_up: {type: set, params: {fields: {replied: false}}}
  result: {type: output}
edges:
  - quoted -> reminders -> result
  - reminders.exhausted -> give_up -> result
