// The recorder lives in a frame of the page's own origin, and tells only the console when it
// cannot record. This watches its requests for the microphone, and gives it the page's look.

const REMEDIES = {
  NotAllowedError:
    "The microphone is blocked. Allow it for this page with the icon beside the address, " +
    "and for the browser in the system's privacy settings. Then press Record again.",
  NotFoundError: "No microphone was found. Connect one, then press Record again.",
  NotReadableError:
    "The microphone is in use or switched off. Close the program that has it, " +
    "then press Record again.",
  insecure:
    "Browsers record only on localhost or over HTTPS. Open Sayso on its own machine, " +
    "or set SAYSO_TLS_CERT and SAYSO_TLS_KEY.",
};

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
      report(REMEDIES[error.name] ?? `The microphone could not be opened (${error.message}).`);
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
