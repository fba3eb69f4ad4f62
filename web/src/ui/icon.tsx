const PATHS = {
  overview: "M3 12h4l3-7 4 14 3-7h4",
  structures: "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",
  data: "M4 5h16v14H4zM4 10h16M10 10v9",
  errors: "M12 4l9 16H3zM12 10v4m0 3v.1",
  alerts: "M6 16V11a6 6 0 0 1 12 0v5l2 2H4zM10 21h4",
  limits: "M4 7h9m4 0h3M4 17h3m4 0h9M15 5v4M9 15v4",
  keys: "M11 13a4 4 0 1 1-6 6 4 4 0 0 1 6-6l9-9m-3 3 3 3",
  healthy: "M12 3a9 9 0 1 0 .1 0zM8 12l3 3 5-6",
  advice: "M9 18h6m-5 3h4M9 15a6 6 0 1 1 6 0z",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
