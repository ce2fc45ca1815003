// anywidget gives a module two seconds to load. One that takes longer is still drawn, but its model then refuses
// every message from Python, so a knob would turn for ever. This takes the messages past that refusal.

/**
 * @template {{render: (context: any) => unknown}} View
 * @param {View} view
 */
export function survivingLateStart(view) {
  return {
    /** @param {{model: any}} context */
    render(context) {
      revive(context.model);
      return view.render(context);
    },
  };
}

/** @param {any} model */
async function revive(model) {
  const whole = await model.widget_manager.get_model(model.get("_model_key"));
  try {
    await whole._handle_comm_msg({ content: { data: { method: "nothing" } } });
  } catch {
    const ipywidgetsModel = Object.getPrototypeOf(Object.getPrototypeOf(whole));
    whole.comm.on_msg(ipywidgetsModel._handle_comm_msg.bind(whole));
    whole.comm.send({ method: "request_state" });
  }
}
