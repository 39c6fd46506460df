// The recorder lives in a frame of the page's own origin, and tells only the console when it
// cannot record. This watches its requests for the microphone, and gives it the page's look.

function adopt(frame, css, report) {
  const inside = frame.contentDocument;
  if (!inside?.getElementById("root") || inside.getElementById("sayso")) return;
  inside.head.append(Object.assign(inside.createElement("style"), { id: "sayso", textContent: css }));
  frame.dataset.styled = "";

  const devices = frame.contentWindow.navigator.mediaDevices;
  if (!devices) {
    inside.addEventListener("click", () => report(REMEDIES.insecure));
    return;
  }
  const open = devices.getUserMedia.bind(devices);
  devices.getUserMedia = async (wanted) => {
    try {
      const stream = await open(wanted);
      inside.body.classList.add("recording");
      report("");
      return stream;
    } catch (error) {
      report(remedyFor(error));
      throw error;
    }
  };
}

export default function ({ data: css, parentElement }) {
  let notice = parentElement.querySelector(".problem");
  if (!notice) {
    notice = Object.assign(document.createElement("div"), { className: "sayso problem bad" });
    notice.role = "alert";
    parentElement.append(notice);
  }
  const report = (remedy) => {
    notice.textContent = remedy && `${remedy} You can also type a command or upload a recording.`;
  };
  const adoptAll = () =>
    document.querySelectorAll(".st-key-microphone iframe").forEach((frame) => adopt(frame, css, report));

  adoptAll();
  document.addEventListener("load", adoptAll, true);
  return () => document.removeEventListener("load", adoptAll, true);
}
